// Package linalg is dense float64 linear algebra: products on the vector kernels, and small factorisations.
package linalg

import (
	"math/rand/v2"

	"github.com/tensift/tensift/internal/kernel"
	"github.com/tensift/tensift/internal/memory"
)

// Matrix is a view of values: entry (i, j) is Data[i*RowStride+j*ColStride].
type Matrix struct {
	Rows, Cols           int
	RowStride, ColStride int
	Data                 []float64
}

// New returns a row-major matrix of zeros.
func New(rows, cols int) Matrix { return From(rows, cols, memory.Zeros[float64](rows*cols)) }

// From views the start of data as a row-major matrix.
func From(rows, cols int, data []float64) Matrix {
	return Matrix{rows, cols, cols, 1, data[:rows*cols]}
}

// Identity returns the first cols columns of the identity matrix.
func Identity(rows, cols int) Matrix {
	m := New(rows, cols)
	for i := range min(rows, cols) {
		m.Set(i, i, 1)
	}
	return m
}

// Gaussian returns a matrix of standard normal entries.
func Gaussian(rng *rand.Rand, rows, cols int) Matrix {
	m := New(rows, cols)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64()
	}
	return m
}

// IsZero reports whether m is the zero Matrix, which callers use for "no matrix".
func (m Matrix) IsZero() bool { return m.Rows == 0 && m.Cols == 0 }

// At returns entry (i, j).
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.RowStride+j*m.ColStride] }

// Set changes entry (i, j).
func (m Matrix) Set(i, j int, value float64) { m.Data[i*m.RowStride+j*m.ColStride] = value }

// T returns the transposed view.
func (m Matrix) T() Matrix { return Matrix{m.Cols, m.Rows, m.ColStride, m.RowStride, m.Data} }

// RowRange returns the view of rows from, …, to-1.
func (m Matrix) RowRange(from, to int) Matrix {
	m.Rows, m.Data = to-from, m.Data[min(from*m.RowStride, len(m.Data)):]
	return m
}

// ColRange returns the view of columns from, …, to-1.
func (m Matrix) ColRange(from, to int) Matrix { return m.T().RowRange(from, to).T() }

func (m Matrix) rowsContiguous() bool { return m.ColStride == 1 || m.Cols == 1 }

// Row returns the storage of row i. Rows must be contiguous.
func (m Matrix) Row(i int) []float64 {
	if !m.rowsContiguous() {
		panic("linalg: rows are not contiguous")
	}
	return m.Data[i*m.RowStride:][:m.Cols]
}

// Clone returns a row-major copy.
func (m Matrix) Clone() Matrix {
	c := New(m.Rows, m.Cols)
	c.Copy(m)
	return c
}

// PickRows returns a row-major copy of the given rows.
func (m Matrix) PickRows(rows []int) Matrix {
	picked := New(len(rows), m.Cols)
	for i, from := range rows {
		for j := range m.Cols {
			picked.Data[i*m.Cols+j] = m.At(from, j)
		}
	}
	return picked
}

// Copy overwrites m with src, which has the same size.
func (m Matrix) Copy(src Matrix) {
	if m.Rows == 0 || m.Cols == 0 {
		return
	}
	if m.ColStride != 1 {
		m, src = m.T(), src.T()
	}
	switch {
	case m.ColStride != 1:
	case src.ColStride == 1 && m.RowStride == m.Cols && src.RowStride == m.Cols:
		copy(m.Data[:m.Rows*m.Cols], src.Data)
		return
	case src.ColStride == 1 && m.Cols >= 8:
		for i := range m.Rows {
			copy(m.Row(i), src.Row(i))
		}
		return
	case src.RowStride == 1 && m.Cols >= 4:
		kernel.Transpose(m.Data, m.RowStride, src.Data, src.ColStride, m.Cols, m.Rows)
		return
	}
	if m.Cols < m.Rows {
		m, src = m.T(), src.T()
	}
	const band = 64 // columns whose cache lines stay loaded from one row to the next
	for from := 0; from < m.Cols; from += band {
		for i := range m.Rows {
			to, at := i*m.RowStride+from*m.ColStride, i*src.RowStride+from*src.ColStride
			for range min(band, m.Cols-from) {
				m.Data[to] = src.Data[at]
				to, at = to+m.ColStride, at+src.ColStride
			}
		}
	}
}

// AddScaled adds a·src to m.
func (m Matrix) AddScaled(a float64, src Matrix) {
	for i := range m.Rows {
		if m.Cols >= 8 && m.ColStride == 1 && src.ColStride == 1 {
			kernel.AddScaled(m.Row(i), a, src.Row(i))
			continue
		}
		for j := range m.Cols {
			m.Data[i*m.RowStride+j*m.ColStride] += a * src.At(i, j)
		}
	}
}
