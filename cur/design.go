package cur

import (
	"math"
	"slices"

	"github.com/tensift/tensift/tensor"
)

// design is the size of a sample.
type design struct {
	shape, rank []int
	sampling    Sampling
	// indices[k] is |Iₖ| and fibres[k] is |Jₖ|.
	indices, fibres []int
}

// sampleSize returns ⌈υ·rank·ln(available)⌉, but at least least and at most all.
func sampleSize(oversample float64, rank, least, available int) int {
	return int(min(float64(available), max(float64(least), math.Ceil(oversample*float64(rank)*math.Log(float64(available))))))
}

// newDesign sizes a sample as the papers do, or where oversample is 0, as reliableDesign does.
func newDesign(shape, rank []int, sampling Sampling, oversample float64) design {
	if oversample == 0 {
		return reliableDesign(shape, rank, sampling)
	}
	d := design{shape: shape, rank: rank, sampling: sampling}
	for k, size := range shape {
		d.indices = append(d.indices, sampleSize(oversample, rank[k], rank[k], size))
	}
	for k, size := range shape {
		if sampling == Chidori {
			d.fibres = append(d.fibres, tensor.Len(d.indices)/d.indices[k])
		} else {
			d.fibres = append(d.fibres, sampleSize(oversample, rank[k], rank[k], tensor.Len(shape)/size))
		}
	}
	return d
}

// reliableDesign spends the sample on fibres. Each row of a factor is fitted to one entry of every fibre, so their
// number decides how many outliers a row can bear, while R grows with a power of υ and adds little.
func reliableDesign(shape, rank []int, sampling Sampling) design {
	const fibreOversample, leastFibres, indexOversample, smallCore = 8, 160, 4, 1 << 18
	wanted, fibreEntries := make([]int, len(shape)), 0
	for k, size := range shape {
		wanted[k] = sampleSize(fibreOversample, rank[k], leastFibres, tensor.Len(shape)/size)
		fibreEntries += wanted[k] * size
	}
	if sampling == Chidori {
		// The count of fibres is a product over the other axes, so more axes and higher ranks need less oversampling.
		least := indexOversample / float64(len(shape)-1) * min(1, math.Sqrt(4/float64(slices.Min(rank))))
		for oversample := least; ; oversample *= 1.1 {
			if d := newDesign(shape, rank, Chidori, oversample); covers(d.fibres, wanted) {
				return d
			}
		}
	}
	for oversample := float64(indexOversample); ; oversample /= 1.1 {
		d := newDesign(shape, rank, Fiber, oversample)
		if tensor.Len(d.indices) <= max(smallCore, fibreEntries) || oversample < 0.5 {
			d.fibres = wanted
			return d
		}
	}
}

func covers(counts, wanted []int) bool {
	for k, count := range counts {
		if count < wanted[k] {
			return false
		}
	}
	return true
}

// entries returns the size of R and all Cₖ together.
func (d design) entries() float64 {
	entries := float64(tensor.Len(d.indices))
	for k, size := range d.shape {
		entries += float64(size * d.fibres[k])
	}
	return entries
}

// footprint returns about how many values a solver holds.
func (d design) footprint() float64 {
	values := d.entries()
	for k, r := range d.rank {
		values += float64(d.fibres[k])*float64(2*d.indices[k]+3*r+1) + float64(d.shape[k])*float64(5*r+1)
	}
	return values
}

// complete reports whether the sample is the whole tensor, so that every draw is the same.
func (d design) complete() bool {
	for k, size := range d.shape {
		if d.indices[k] < size || size*d.fibres[k] < tensor.Len(d.shape) {
			return false
		}
	}
	return true
}
