package robust

import (
	"math"

	"github.com/tensift/tensift/internal/stats"
)

// Bounds on scales, far outside the magnitudes that callers pass, keep squares and inverses finite.
const (
	tiny = 1e-60
	huge = 1e60
)

// deviation returns the deviation that Gaussian residuals with this quantile of their sizes would have.
func deviation(sizes []float64, q float64) float64 {
	return stats.Quantile(sizes, q) / stats.GaussianMagnitude(q)
}

// moments sums up some of a model's values.
type moments struct {
	count, magnitudes, squares float64
	// These are taken about the first value, to keep their digits under a large offset.
	first, offsets, offsetSquares float64
}

func (m *moments) add(value float64) {
	if m.count == 0 {
		m.first = value
	}
	offset := value - m.first
	m.count, m.magnitudes, m.squares = m.count+1, m.magnitudes+math.Abs(value), m.squares+value*value
	m.offsets, m.offsetSquares = m.offsets+offset, m.offsetSquares+offset*offset
}

// significant returns the size below which the values say little of a fit. Where most of a tensor is near zero, any
// model that is small there has small residuals.
func (m *moments) significant() float64 { return 0.15 * m.squares / max(m.magnitudes, tiny) }

func (m *moments) rms() float64 { return math.Sqrt(m.squares / max(m.count, 1)) }

// signal returns the size against which residuals are judged: the values' spread. Their level does not count, or air
// pressure in pascals would be fitted exactly by a constant; it only sets what float64 can resolve.
func (d *data) signal(m moments) float64 {
	mean := m.offsets / max(m.count, 1)
	return max(math.Sqrt(max(m.offsetSquares/max(m.count, 1)-mean*mean, 0)), d.floor, 1e-7*m.rms())
}

// generous returns the scale from which to weigh residuals that are on their way to zero. Far below the signal it grows
// ever wider than they are: outliers hardly pull there, and inliers that lag must not be mistaken for them.
func generous(scale, signal float64) float64 {
	return scale * math.Pow(max(1, 0.01*signal/scale), 0.35)
}
