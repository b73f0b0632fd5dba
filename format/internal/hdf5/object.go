package hdf5

import (
	"bytes"
	"context"
	"strconv"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/format/internal/storage"
	"github.com/tensift/tensift/tensor"
)

// Signature begins an HDF5 file that has no user block.
const Signature = "\x89HDF\r\n\x1a\n"

// Kinds of identifiers, and classes of types.
const (
	kindGroup   = 2
	kindDataset = 5

	classInteger   = 0
	classFloat     = 1
	classString    = 3
	classBitField  = 4
	classCompound  = 6
	classReference = 7
	classEnum      = 8
	classComplex   = 11
)

// Object describes a group or a data set.
type Object struct {
	array.Entry
	// References marks a data set whose entries refer to other objects.
	Group, References bool
	// Attributes holds those named to Open, if they are one text or one whole number.
	Attributes map[string]string

	file      *file
	open      func(*session) id
	bigEndian bool
	converted bool // the type is unusual, so the library must convert it to float64
}

type file struct {
	*storage.File
	id         id
	attributes []string
}

// Open returns the root group of a file, which stays open until f is closed.
func Open(f *storage.File, attributes ...string) (*Object, error) {
	h := &file{File: f, attributes: attributes}
	if err := with(func(s *session) { h.id = s.open("H5Fopen", f.Path, 0, 0); s.keep() }); err != nil {
		return nil, err
	}
	f.OnClose(func() error { return release(h.id) })
	return &Object{Group: true, file: h, open: func(s *session) id { return s.open("H5Oopen", h.id, "/", 0) }}, nil
}

// Read lists the data sets of a file under their paths.
func Read(ctx context.Context, f *storage.File, _ array.Options) (contents array.Contents, err error) {
	visited := 0
	var walk func(group *Object, prefix string, depth int) error
	walk = func(group *Object, prefix string, depth int) error {
		members, err := group.Members()
		if visited += len(members); visited > array.MaxArrays {
			return array.ErrArrays
		}
		for _, m := range members {
			switch m.Name = prefix + m.Name; {
			case depth > array.MaxNesting:
				return array.ErrNesting
			case !m.Group:
				contents.Entries = append(contents.Entries, m.Entry)
			case !m.Part: // a soft link may lead back up
				if err := walk(m, m.Name+"/", depth+1); err != nil {
					return err
				}
			}
		}
		if err != nil {
			return err
		}
		return ctx.Err()
	}
	root, err := Open(f)
	if err == nil {
		err = walk(root, "", 0)
	}
	return contents, err
}

// Members returns what a group holds, by name, or what a data set of references refers to.
func (o *Object) Members() (members []*Object, err error) {
	var links []link
	err = with(func(s *session) {
		self := o.open(s)
		if o.Group {
			s.call("H5Literate", self, 0, 0, 0, library.onLink, 0)
			links = s.links
		} else if members, s.err = o.referents(s, self); s.err != nil {
			members = nil
		}
	})
	for _, l := range links {
		open := func(s *session) id { return s.open("H5Oopen", o.open(s), l.name, 0) }
		members = append(members, &Object{Entry: array.Entry{Name: l.name, Part: l.soft}, file: o.file, open: open})
	}
	for _, m := range members {
		// A link that leads nowhere should not hide the rest of the file.
		if err := with(m.describe); err != nil {
			m.Group, m.References, m.Holds = false, false, "nothing readable ("+err.Error()+")"
		}
		m.Load = m.load
	}
	return members, err
}

func (o *Object) referents(s *session, self id) (members []*Object, err error) {
	if tensor.CheckShape(o.Shape) != nil {
		return nil, s.err
	}
	if tensor.Len(o.Shape) > array.MaxArrays {
		return nil, array.ErrArrays
	}
	references := make([]uint64, tensor.Len(o.Shape))
	s.call("H5Dread", self, s.global("H5T_STD_REF_OBJ"), 0, 0, 0, references)
	for i := range references {
		open := func(s *session) id { return s.open("H5Rdereference2", o.file.id, 0, 0, &references[i]) }
		members = append(members, &Object{file: o.file, open: open})
	}
	return members, s.err
}

func (o *Object) describe(s *session) {
	self := o.open(s)
	o.Attributes = map[string]string{}
	for _, name := range o.file.attributes {
		if s.call("H5Aexists", self, name) > 0 {
			o.Attributes[name] = s.attribute(s.open("H5Aopen", self, name, 0))
		}
	}
	switch s.call("H5Iget_type", self) {
	case kindGroup:
		o.Group = true
	case kindDataset:
		space := s.open("H5Dget_space", self)
		o.Shape = make([]int, s.call("H5Sget_simple_extent_ndims", space))
		s.call("H5Sget_simple_extent_dims", space, o.Shape, 0)
		if len(o.Shape) == 0 && s.try("H5Sget_simple_extent_npoints", space) == 0 {
			o.Shape = []int{0}
		}
		o.describeType(s, s.open("H5Dget_type", self))
	default:
		o.Holds = "a named type"
	}
}

func (s *session) attribute(attribute id) string {
	t := s.open("H5Aget_type", attribute)
	if s.try("H5Sget_simple_extent_npoints", s.open("H5Aget_space", attribute)) != 1 {
		return ""
	}
	switch class, size := s.call("H5Tget_class", t), s.try("H5Tget_size", t); {
	case class == classInteger:
		var number int64
		s.call("H5Aread", attribute, s.global("H5T_NATIVE_INT64"), &number)
		return strconv.FormatInt(number, 10)
	case class == classString && size > 0 && size < 1<<10 && s.call("H5Tis_variable_str", t) == 0:
		text := make([]byte, size)
		s.call("H5Aread", attribute, t, text)
		return string(bytes.TrimRight(text, "\x00 "))
	}
	return ""
}

func (o *Object) describeType(s *session, t id) {
	switch class := s.call("H5Tget_class", t); class {
	case classEnum: // h5py's bool
		o.describeType(s, s.open("H5Tget_super", t))
		if s.call("H5Tequal", t, s.typeOf(tensor.Bool, "LE")) > 0 {
			o.Type = tensor.Bool
		}
	case classInteger, classFloat:
		order := "LE"
		if o.bigEndian = s.call("H5Tget_order", t) == 1; o.bigEndian {
			order = "BE"
		}
		for o.Type = tensor.Float64; o.Type < tensor.Bool; o.Type++ {
			if s.call("H5Tequal", t, s.typeOf(o.Type, order)) > 0 {
				return
			}
		}
		o.Type, o.bigEndian, o.converted = tensor.Float64, false, true
	case classBitField: // PyTables' bool
		if o.Type = tensor.Uint8; s.try("H5Tget_size", t) != 1 {
			o.Holds = "bit fields"
		}
	case classString:
		o.Holds = array.Text
	case classCompound, classComplex:
		o.Holds = array.Complex + " or records"
	case classReference:
		o.Holds, o.References = "references", true
	default:
		o.Holds = "entries that are not plain numbers"
	}
}

// typeOf returns the standard type with the byte order "LE" or "BE". Bool and Float16 are h5py's.
func (s *session) typeOf(t tensor.DType, order string) id {
	bits := strconv.Itoa(8 * t.Size())
	switch {
	case t == tensor.Bool:
		enum := s.open("H5Tenum_create", s.typeOf(tensor.Int8, order))
		s.call("H5Tenum_insert", enum, "FALSE", []byte{0})
		s.call("H5Tenum_insert", enum, "TRUE", []byte{1})
		return enum
	case t == tensor.Float16:
		half := s.open("H5Tcopy", s.typeOf(tensor.Float32, order))
		s.call("H5Tset_fields", half, 15, 10, 5, 0, 10)
		s.call("H5Tset_size", half, 2)
		s.call("H5Tset_ebias", half, 15)
		return half
	case t.IsFloat():
		return s.global("H5T_IEEE_F" + bits + order)
	case t <= tensor.Int8:
		return s.global("H5T_STD_I" + bits + order)
	}
	return s.global("H5T_STD_U" + bits + order)
}
