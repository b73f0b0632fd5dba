package tensor

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/x448/float16"
)

// Real lists the Go types that a Dense can hold.
type Real interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// DType is the stored type of a tensor's entries.
type DType uint8

// The stored types.
const (
	Float64 DType = iota
	Float32
	Float16
	Int64
	Int32
	Int16
	Int8
	Uint64
	Uint32
	Uint16
	Uint8
	Bool
)

var (
	dtypeNames = []string{"float64", "float32", "float16", "int64", "int32", "int16", "int8", "uint64", "uint32", "uint16", "uint8", "bool"}
	dtypeSizes = []int{8, 4, 2, 8, 4, 2, 1, 8, 4, 2, 1, 1}
)

// ParseDType returns the type that NumPy calls name.
func ParseDType(name string) (DType, error) {
	i := slices.Index(dtypeNames, name)
	if i < 0 {
		return 0, fmt.Errorf("unknown type %q: use one of %s", name, strings.Join(dtypeNames, ", "))
	}
	return DType(i), nil
}

func dtypeOf[T Real]() DType {
	return DType(slices.Index(dtypeNames, reflect.TypeFor[T]().Name()))
}

// String returns NumPy's name for the type.
func (t DType) String() string { return dtypeNames[t] }

// Size returns the bytes that one entry takes.
func (t DType) Size() int { return dtypeSizes[t] }

// IsFloat reports whether the type can hold fractions, infinities and NaN.
func (t DType) IsFloat() bool { return t <= Float16 }

// Round returns the value nearest to x that a floating-point type can store. Other types leave x as it is.
func (t DType) Round(x float64) float64 {
	switch t {
	case Float32:
		return float64(float32(x))
	case Float16:
		return float64(float16.Fromfloat32(float32(x)).Float32())
	default:
		return x
	}
}
