package tensift

import (
	"context"
	"fmt"
	"slices"

	"github.com/tensift/tensift/tensor"
)

// prepare applies Options.Reshape to the input and to the mask, and rounds the missing value as the input stores it.
func prepare(ctx context.Context, x tensor.Source, o *Options) (tensor.Source, error) {
	layout := x.Layout()
	if err := tensor.CheckShape(layout.Shape); err != nil {
		return nil, err
	}
	if o.Missing != nil {
		o.Missing = new(layout.Type.Round(*o.Missing))
	}
	x, err := Reshape(x, o.Reshape, o.ColumnMajor)
	if err != nil {
		return nil, err
	}
	if len(o.Reshape) > 0 {
		o.Labels = nil
	}
	if o.Mask != nil && !slices.Equal(o.Mask.Layout().Shape, x.Layout().Shape) {
		if shape := o.Mask.Layout().Shape; !slices.Equal(shape, layout.Shape) {
			return nil, fmt.Errorf("the mask has shape %v, but the input has %v", shape, layout.Shape)
		}
		if o.Mask, err = Reshape(o.Mask, o.Reshape, o.ColumnMajor); err != nil {
			return nil, err
		}
	}
	// Samples and sums follow the storage. A small input is copied, so that its fit is the same to the bit from any file.
	const small = 1 << 20
	if _, order := tensor.Stored(x); layout.Len() <= small && (layout.Chunk != nil || !slices.IsSorted(order)) {
		return tensor.Load(ctx, x)
	}
	return x, nil
}

// Reshape returns a view of src in another shape, as Options.Reshape and Options.ColumnMajor describe.
func Reshape(src tensor.Source, shape []int, columnMajor bool) (tensor.Source, error) {
	if len(shape) == 0 {
		return src, nil
	}
	if err := tensor.CheckShape(shape); err != nil {
		return nil, err
	}
	if from := src.Layout(); from.Len() != tensor.Len(shape) {
		return nil, fmt.Errorf("cannot reshape %v (%d entries) to %v (%d entries)", from.Shape, from.Len(), shape, tensor.Len(shape))
	}
	if !columnMajor {
		return tensor.Reshape(src, shape)
	}
	backwards := slices.Clone(shape)
	slices.Reverse(backwards)
	reversed, err := tensor.Reshape(tensor.Reversed(src), backwards)
	if err != nil {
		return nil, err
	}
	return tensor.Reversed(reversed), nil
}
