package hdf5

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/tensift/tensift/format/internal/array"
	"github.com/tensift/tensift/tensor"
)

// Dataset is an array to be written, with its attributes.
type Dataset struct {
	Name string
	// Shape has as many entries as Source.
	Shape  []int
	Source tensor.Source
	Texts  map[string]string
	// Flags names attributes whose value is 1.
	Flags []string
}

// Check reports, before any work is done, that libhdf5 is missing.
func Check([]int, array.Meta) error { return with(func(*session) {}) }

// Write writes each array as a contiguous data set in the root group.
func Write(ctx context.Context, file *os.File, arrays []array.Named) error {
	datasets := make([]Dataset, len(arrays))
	for i, a := range arrays {
		datasets[i] = Dataset{Name: a.Name, Shape: a.Source.Layout().Shape, Source: a.Source}
	}
	return WriteDatasets(ctx, file, nil, datasets)
}

// WriteDatasets has the library lay the file out, and then fills in the entries. A header takes up to 512 bytes.
func WriteDatasets(ctx context.Context, file *os.File, header []byte, datasets []Dataset) error {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return errors.New("HDF5 cannot be written to a pipe or a device")
	}
	const truncate, allocateEarly, fillNever = 2, 1, 1
	offsets := make([]int64, len(datasets))
	err := with(func(s *session) {
		ofFile, ofData := s.open("H5Pcreate", s.global("H5P_CLS_FILE_CREATE_ID")), s.open("H5Pcreate", s.global("H5P_CLS_DATASET_CREATE_ID"))
		if header != nil {
			s.call("H5Pset_userblock", ofFile, 512)
		}
		s.call("H5Pset_alloc_time", ofData, allocateEarly)
		s.call("H5Pset_fill_time", ofData, fillNever)
		s.call("H5Pset_obj_track_times", ofData, 0)
		root := s.open("H5Fcreate", file.Name(), truncate, ofFile, 0)
		for i, d := range datasets {
			space := s.open("H5Screate_simple", len(d.Shape), d.Shape, 0)
			created := s.open("H5Dcreate2", root, d.Name, s.typeOf(d.Source.Layout().Type, "LE"), space, 0, ofData, 0)
			offsets[i] = s.try("H5Dget_offset", created)
			s.describe(created, d)
		}
		s.call("H5Fflush", root, 0)
	})
	if err == nil {
		_, err = file.WriteAt(header, 0)
	}
	for i, d := range datasets {
		if err == nil && tensor.Len(d.Shape) > 0 {
			if _, err = file.Seek(offsets[i], io.SeekStart); err == nil {
				err = array.Write(ctx, file, d.Source)
			}
		}
	}
	return err
}

func (s *session) describe(created id, d Dataset) {
	set := func(name string, t id, value []byte) {
		s.call("H5Awrite", s.open("H5Acreate2", created, name, t, s.open("H5Screate", 0), 0, 0), t, value)
	}
	for name, text := range d.Texts {
		t := s.open("H5Tcopy", s.global("H5T_C_S1"))
		s.call("H5Tset_size", t, len(text))
		set(name, t, []byte(text))
	}
	for _, name := range d.Flags {
		set(name, s.typeOf(tensor.Int32, "LE"), []byte{1, 0, 0, 0})
	}
}
