package tensor_test

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tensift/tensift/tensor"
	"pgregory.net/rapid"
)

func counting(shape []int) *tensor.Dense[float64] {
	d := tensor.New[float64](shape...)
	for i := range d.Data {
		d.Data[i] = float64(i)
	}
	return d
}

func drawShape(t *rapid.T) []int { return rapid.SliceOfN(rapid.IntRange(1, 5), 1, 4).Draw(t, "shape") }

// holds checks a random block and a random pick of src against the entry that want gives for each index.
func holds(t *rapid.T, src tensor.Source, want func(index []int) float64) {
	shape := src.Layout().Shape
	b := tensor.Whole(slices.Clone(shape))
	for k, size := range shape {
		b.Start[k] = rapid.IntRange(0, size-1).Draw(t, "start")
		b.Shape[k] = rapid.IntRange(1, size-b.Start[k]).Draw(t, "size")
	}
	values, err := src.Read(b, make([]float64, b.Len()))
	if err != nil || len(values) != b.Len() {
		t.Fatalf("read %d of %d entries: %v", len(values), b.Len(), err)
	}
	for i, got := range values {
		index := tensor.Index(b.Shape, i)
		for k := range index {
			index[k] += b.Start[k]
		}
		if got != want(index) {
			t.Fatalf("read %v at %v, want %v", got, index, want(index))
		}
	}
	positions := rapid.SliceOfN(rapid.IntRange(0, (tensor.Len(shape)-1)/2), 1, 4)
	p := tensor.Pick{Rows: positions.Draw(t, "rows"), Cols: positions.Draw(t, "cols")}
	p.Dst = make([]float64, len(p.Rows)*len(p.Cols))
	if err := src.Gather(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	for i, position := range p.Positions() {
		if index := tensor.Index(shape, position); p.Dst[i] != want(index) {
			t.Fatalf("gathered %v at %v, want %v", p.Dst[i], index, want(index))
		}
	}
}

func TestViews(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := counting(drawShape(t))
		order := rapid.Permutation(tensor.Count(len(base.Shape))).Draw(t, "order")
		moved := tensor.Transpose(base, order)
		holds(t, moved, func(index []int) float64 { return base.At(tensor.Permute(index, tensor.Inverse(order))...) })

		shape := rapid.Permutation(append([]int{1}, base.Shape...)).Draw(t, "new shape")
		reshaped, err := tensor.Reshape(moved, shape)
		if err != nil {
			t.Fatal(err)
		}
		want := tensor.Dense[float64]{Shape: shape, Data: base.Transposed(order).Data}
		holds(t, reshaped, func(index []int) float64 { return want.At(index...) })
	})
}

func TestTilingsCoverEachEntryOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		layout := tensor.Layout{Shape: drawShape(t)}
		if rapid.Bool().Draw(t, "chunked") {
			layout.Chunk = rapid.SliceOfN(rapid.IntRange(1, 6), len(layout.Shape), len(layout.Shape)).Draw(t, "chunk")
		}
		tiling := layout.Tiles(rapid.IntRange(1, 100).Draw(t, "entries"))
		var visited []int
		for i := range tiling.Len() {
			for run := range tiling.At(i).Runs(tensor.Strides(layout.Shape)) {
				for j := range run.Len {
					visited = append(visited, run.Offset+j*run.Step)
				}
			}
		}
		if layout.Chunk != nil {
			slices.Sort(visited)
		}
		if !slices.Equal(visited, tensor.Count(layout.Len())) {
			t.Fatalf("visited %v", visited)
		}
	})
}

func TestRawReadsEveryTypeInEitherByteOrder(t *testing.T) {
	arrays := map[tensor.DType]any{
		tensor.Float64: []float64{-2, 1}, tensor.Float32: []float32{-2, 1}, tensor.Float16: []uint16{0xc000, 0x3c00},
		tensor.Int64: []int64{-2, 1}, tensor.Int32: []int32{-2, 1}, tensor.Int16: []int16{-2, 1}, tensor.Int8: []int8{-2, 1},
		tensor.Uint64: []uint64{2, 1}, tensor.Uint32: []uint32{2, 1}, tensor.Uint16: []uint16{2, 1}, tensor.Uint8: []uint8{2, 1},
	}
	for dtype, array := range arrays {
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			bytes, _ := binary.Append([]byte{0}, order, array)
			backwards := tensor.Raw{Bytes: bytes, Type: dtype, BigEndian: order == binary.BigEndian,
				Shape: []int{2}, Strides: []int{-dtype.Size()}, Origin: 1 + dtype.Size()}
			src, err := backwards.Source()
			if err != nil {
				t.Fatal(err)
			}
			got, _ := tensor.Load(t.Context(), src)
			unsigned := strings.HasPrefix(dtype.String(), "u")
			if got.Data[0] != 1 || math.Abs(got.Data[1]) != 2 || (got.Data[1] > 0) != unsigned {
				t.Errorf("%v, %v: read %v", dtype, order, got.Data)
			}
		}
	}
}

func TestRawRefusesBadShapes(t *testing.T) {
	for want, shape := range map[string][]int{"truncated": {3, 3}, "empty": {2, 0}, "negative": {-1}, "limit": {1 << 40, 1 << 40}} {
		if _, err := (tensor.Raw{Bytes: make([]byte, 64), Shape: shape}).Source(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("shape %v: got %v, want an error with %q", shape, err, want)
		}
	}
}
