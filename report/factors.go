package report

import (
	"fmt"

	"github.com/tensift/tensift/tensor"
)

const (
	mostColumns = 8
	factorSide  = 128
)

// factors shows at most the given number of columns of each factor.
func (f Fit) factors(most int) []factor {
	var factors []factor
	for k, axes := range f.Axes {
		matrix, shown := f.Model.Tucker.Factors[k], factor{chart: chart{Title: fmt.Sprintf("Factor %d: %s", k, f.axesName(axes))}}
		if matrix.IsZero() {
			shown.Note = "This axis is not compressed."
			factors = append(factors, shown)
			continue
		}
		p, columns := f.plane(axes, factorSide), min(matrix.Cols, most)
		rows := positions(tensor.Permute(p.indices, axes), tensor.Strides(tensor.Permute(f.Shape, axes)))
		for j := range columns {
			values := make([]float64, len(rows))
			for i, row := range rows {
				values[i] = matrix.At(row, j)
			}
			if len(p.rows) == 0 {
				shown.addCurve(rows, values)
			} else {
				shown.addImage(p.canvas(), values)
			}
		}
		shown.Aspect, shown.Bar = f.aspect(p), signed().bar()
		shown.X, shown.Y = scale{Name: f.axesName(axes), Whole: true}, scale{Name: "weight"}
		if columns < matrix.Cols {
			shown.Note = fmt.Sprintf("The first %d of %d columns.", columns, matrix.Cols)
		}
		shown.Note += f.thinning(p)
		factors = append(factors, shown)
	}
	return factors
}

func (f *factor) addCurve(rows []int, values []float64) {
	line := series{Name: fmt.Sprint(len(f.Series))}
	for i, row := range rows {
		line.add(row, values[i])
	}
	f.Series = append(f.Series, line)
}

func (f *factor) addImage(c canvas, values []float64) {
	values = c.strongest(values)
	end := reach(values, 1)
	f.Images = append(f.Images, encode(c.mapped(values, -end, end, signed())))
}
