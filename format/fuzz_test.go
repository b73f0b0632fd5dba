package format

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/image/bmp"

	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

// fuzz gives damaged files to a reader, which may refuse them but must not panic or hang.
func fuzz(f *testing.F, name string, opts Options, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	c, _ := byExtension(name)
	f.Fuzz(func(t *testing.T, data []byte) {
		file := &File{storage: &storage.File{Bytes: data}}
		defer file.Close()
		var err error
		if file.contents, err = c.read(t.Context(), file.storage, opts); err != nil {
			return
		}
		for _, e := range file.Entries()[:min(len(file.Entries()), 8)] {
			if in, err := file.Input(t.Context(), e.Name); err == nil {
				tiling := in.Source.Layout().Tiles(100)
				must(t, tensor.ReadInto(in.Source, tiling.At(tiling.Len()-1), make([]float64, 100)))
			}
		}
	})
}

func written(f *testing.F, name string, shape ...int) string {
	content, err := os.ReadFile(save(f, filepath.Join(f.TempDir(), name), As(pattern(shape...), tensor.Uint8), Meta{Depth: tensor.Uint8}))
	must(f, err)
	return string(content)
}

func FuzzNPY(f *testing.F) { fuzz(f, "x.npy", Options{}, written(f, "x.npy", 2, 3)) }
func FuzzNPZ(f *testing.F) { fuzz(f, "x.npz", Options{}, written(f, "x.npz", 2, 3)) }
func FuzzTNS(f *testing.F) { fuzz(f, "x.tns", Options{}, tensors...) }

func FuzzTIFF(f *testing.F) {
	fuzz(f, "x.tif", Options{}, written(f, "x.tif", 2, 3, 4), written(f, "x.tif", 2, 2, 3))
}

func FuzzLongTable(f *testing.F) {
	fuzz(f, "x.csv", Options{Axes: []string{"station", "hour"}, Value: "flow"}, longTable)
}

func FuzzMatrix(f *testing.F) {
	var seeds []string
	for _, seed := range matrices {
		seeds = append(seeds, seed)
	}
	fuzz(f, "x.csv", Options{}, seeds...)
}

func FuzzMAT(f *testing.F) {
	plain := written(f, "x.mat", 2, 3)
	var packed bytes.Buffer
	z := zlib.NewWriter(&packed)
	_, err := z.Write([]byte(plain[128:]))
	must(f, err)
	must(f, z.Close())
	tag := binary.LittleEndian.AppendUint64(nil, uint64(packed.Len())<<32|15)
	fuzz(f, "x.mat", Options{}, plain, plain[:128]+string(tag)+packed.String(), "\x32\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00a\x00\x01\x02")
}

func FuzzImage(f *testing.F) {
	picture := image.NewRGBA(image.Rect(0, 0, 19, 9))
	for i := range picture.Pix {
		picture.Pix[i] = byte(i*i) | byte(255*(i%4/3))
	}
	var asJPEG, asBMP bytes.Buffer
	must(f, jpeg.Encode(&asJPEG, picture, nil))
	must(f, bmp.Encode(&asBMP, picture))
	fuzz(f, "x.png", Options{}, written(f, "x.png", 4, 5, 3), asJPEG.String(), asBMP.String(), "P2 # grey\n2 1 300\n1 299", "P6 1 1 255\nabc")
}
