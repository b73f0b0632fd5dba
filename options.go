package tensift

import (
	"time"

	"github.com/tensift/tensift/l1"
	"github.com/tensift/tensift/tensor"
)

// All, as an entry of Options.Rank, leaves that axis uncompressed and makes it the sample axis.
const All = -1

// Options control Fit. The zero value is the right default. Setting one that the method ignores is an error.
type Options struct {
	// Method is a name from Methods. Empty means "auto".
	Method string
	// Rank has one entry for each axis, after any reshaping and merging, or one entry for all. Nil has it chosen.
	Rank []int
	// Seed selects the random samples and starts. One seed gives one answer at any thread count.
	Seed uint64
	// Threads limits the threads that work. 0 means one for each core.
	Threads int
	// Progress, if set, receives each stage's name and how much of it is done; a total of 0 means unknown.
	// It may be called from several goroutines at once.
	Progress func(stage string, done, total int64)

	// Mask has the shape of the input, and is nonzero where an entry is missing. NaN is always missing.
	Mask tensor.Source
	// Missing points to a value that stands for a missing entry.
	Missing *float64

	// Reshape gives the input another shape, without a copy.
	Reshape []int
	// ColumnMajor makes Reshape count entries as MATLAB does, first axis fastest, and the last axis the default sample axis.
	ColumnMajor bool
	// MergeAxes lists axes to be treated as one, such as the rows and columns of images.
	MergeAxes []int
	// SampleAxis points to the axis, after Reshape, along which samples lie. The default is the first.
	SampleAxis *int

	// Labels, if set, has for each axis nil or a label for each slice. Messages use them, and Apply refuses
	// samples whose other axes are labelled differently from the model's.
	Labels [][]string

	// Tolerance is the relative accuracy at which the method stops. 0 means the method's default.
	Tolerance float64
	// MaxIterations limits the iterations. 0 means the method's default.
	MaxIterations int
	// TimeLimit ends a search early with the best solution so far.
	TimeLimit time.Duration
	// Workers spreads an exact search over other machines. The Python package sets it for a Dask client.
	Workers l1.Workers

	// MaxError, in place of Rank, has a least-squares method choose ranks that keep its relative error within this.
	MaxError float64
	// Sequential makes HOSVD truncate each axis before it looks at the next.
	Sequential bool
	// Convex makes ADMM shrink all singular values equally, as the plain nuclear norm does.
	Convex bool

	// Sampling is "fiber" or "chidori".
	Sampling string
	// Resample draws new indices in each iteration.
	Resample bool
	// Oversample is the papers' υ: sample sizes are υ·rank·ln(length).
	Oversample float64
	// Decay is the papers' γ: the factor, below 1, by which the threshold falls in each iteration.
	Decay float64
	// Threshold is the papers' ζ₀: the first threshold, in the unit of the data.
	Threshold float64
}
