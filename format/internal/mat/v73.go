package mat

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/hdf5"
	"github.com/tensift/tensift/tensor"
)

// Attributes by which MATLAB describes the objects of an HDF5 file.
const (
	attrClass  = "MATLAB_class"
	attrEmpty  = "MATLAB_empty"
	attrSparse = "MATLAB_sparse"
	attrObject = "MATLAB_object_decode"
)

func (c *catalog) readV73(ctx context.Context) error {
	root, err := hdf5.Open(c.file, attrClass, attrEmpty, attrSparse, attrObject)
	if err != nil {
		return err
	}
	variables, err := root.Members()
	for _, v := range variables {
		if strings.HasPrefix(v.Name, "#") || (v.Group || v.References) && c.skips(v.Name) {
			continue
		}
		if err := c.addObject(ctx, v, v.Name, 0); err != nil {
			return err
		}
	}
	return err
}

func (c *catalog) addObject(ctx context.Context, o *hdf5.Object, name string, depth int) error {
	if err := c.visit(ctx, name, depth); err != nil {
		return err
	}
	e := array.Entry{Name: name, Shape: slices.Clone(o.Shape), Type: o.Type, Holds: o.Holds}
	slices.Reverse(e.Shape)
	if o.Attributes[attrClass] == "logical" {
		e.Type = tensor.Bool
	}
	switch {
	case o.Attributes[attrClass] == "char":
		e.Holds = array.Text
	case o.Attributes[attrObject] != "" && !o.Group:
		e.Holds = mcos
	case o.Attributes[attrEmpty] == "1":
		e.Shape, e.Type = []int{0, 0}, tensor.Float64
	case o.Attributes[attrSparse] != "":
		return c.addSparse(o, e)
	case o.Group:
		return c.addStruct(ctx, o, name, depth)
	case o.References:
		return c.addMembers(ctx, o, depth, func(i, _ int) string { return cellName(name, i) })
	}
	e.Load = func(ctx context.Context) (tensor.Source, error) {
		src, err := o.Load(ctx)
		if err != nil {
			return nil, err
		}
		return array.Retyped(tensor.Reversed(src), e.Type), nil
	}
	c.add(e)
	return nil
}

func (c *catalog) addMembers(ctx context.Context, o *hdf5.Object, depth int, name func(i, count int) string) error {
	members, err := o.Members()
	for i, member := range members {
		if err := c.addObject(ctx, member, name(i, len(members)), depth+1); err != nil {
			return err
		}
	}
	return err
}

func (c *catalog) addStruct(ctx context.Context, o *hdf5.Object, name string, depth int) error {
	first := len(c.entries)
	fields, err := o.Members()
	for _, field := range fields {
		// A field of a struct array has no class, and refers to its value in each element.
		if field.References && field.Attributes[attrClass] == "" {
			err = c.addMembers(ctx, field, depth, func(i, count int) string { return fieldName(name, i, count, field.Name) })
		} else {
			err = c.addObject(ctx, field, fieldName(name, 0, 1, field.Name), depth+1)
		}
		if err != nil {
			return err
		}
	}
	c.endStruct(ctx, name, first)
	return err
}

func (c *catalog) addSparse(o *hdf5.Object, e array.Entry) error {
	members, err := o.Members()
	if err != nil {
		return err
	}
	var parts [3]*hdf5.Object // a matrix of zeros has only the starts of its columns
	for _, member := range members {
		if i := slices.Index([]string{"ir", "jc", "data"}, member.Name); i >= 0 && !member.Group {
			parts[i] = member
			if member.Holds != "" {
				e.Holds = member.Holds
			}
		}
	}
	height, err := strconv.Atoi(o.Attributes[attrSparse])
	if err != nil || parts[1] == nil {
		return errDamaged
	}
	e.Shape = []int{height, tensor.Len(parts[1].Shape) - 1}
	e.Load = func(ctx context.Context) (tensor.Source, error) {
		var values [3][]float64
		for i, part := range parts {
			if part != nil {
				loaded, err := part.Dense(ctx)
				if err != nil {
					return nil, err
				}
				values[i] = loaded.Data
			}
		}
		return c.fromColumns(ctx, e, values[0], values[1], values[2])
	}
	c.add(e)
	return nil
}
