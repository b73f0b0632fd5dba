package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/internal/stats"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
)

func curExperiments() []experiment {
	return []experiment{
		{"cur-dimension", "run time against dimension", timeAgainstDimension},
		{"cur-error", "run time against error at d = 500", timeAgainstError},
		{"cur-phase", "recovery against outlier share and sample size", phaseDiagram},
	}
}

// contender is a method as the figures label it.
type contender struct {
	label   string
	options tensift.Options
	// largest is the longest axis that it is run on. 0 means any.
	largest int
}

func sampledContenders() []contender {
	rank := []int{3}
	return []contender{
		{label: "RTCUR Fiber, fixed", options: tensift.Options{Method: "rtcur", Rank: rank}},
		{label: "RTCUR Fiber, resampled", options: tensift.Options{Method: "rtcur", Rank: rank, Resample: true}},
		{label: "RTCUR Chidori, fixed", options: tensift.Options{Method: "rtcur", Rank: rank, Sampling: "chidori"}},
		{label: "RTCUR Chidori, resampled", options: tensift.Options{Method: "rtcur", Rank: rank, Sampling: "chidori", Resample: true}},
		{label: "auto", options: tensift.Options{Method: "auto", Rank: rank}},
	}
}

func allContenders() []contender {
	return append(sampledContenders(),
		contender{label: "IRCUR", options: tensift.Options{Method: "ircur", Rank: []int{3}}},
		contender{label: "AccAltProj", options: tensift.Options{Method: "accaltproj", Rank: []int{3}}},
		contender{label: "ADMM", options: tensift.Options{Method: "admm"}, largest: 200},
	)
}

// cube is the slides' problem, held in memory: d × d × d at rank (3, 3, 3).
type cube struct {
	x *tensor.Dense[float64]
	// truth holds the low-rank part at the positions of probes.
	probes []int
	truth  []float64
}

func newCube(ctx context.Context, d int, outliers float64, seed uint64) (*cube, error) {
	problem, err := synth.Planted{Shape: []int{d, d, d}, Rank: []int{3, 3, 3}, Outliers: outliers, Seed: seed}.Generate()
	if err != nil {
		return nil, err
	}
	c := &cube{probes: random.Subset(random.New(seed, 1), d*d*d, 20000)}
	c.truth = make([]float64, len(c.probes))
	if err := problem.Low.Gather(ctx, tensor.Scattered(c.probes, c.truth)); err != nil {
		return nil, err
	}
	c.x, err = tensor.Load(ctx, problem)
	return c, err
}

// fit returns the time that a fit takes, and the relative error of its low-rank part.
func (c *cube) fit(ctx context.Context, o tensift.Options) (seconds, relative float64, err error) {
	start := time.Now()
	result, err := tensift.Fit(ctx, c.x, o)
	if err != nil {
		return 0, 0, err
	}
	seconds = time.Since(start).Seconds()
	estimate := make([]float64, len(c.probes))
	if err := result.Model.LowRank().Gather(ctx, tensor.Scattered(c.probes, estimate)); err != nil {
		return 0, 0, err
	}
	var difference, size float64
	for i, value := range c.truth {
		difference, size = math.Hypot(difference, estimate[i]-value), math.Hypot(size, value)
	}
	return seconds, difference / size, nil
}

// typicalFit is fit with the median time of up to five runs: fewer where they are slow.
func (c *cube) typicalFit(ctx context.Context, o tensift.Options) (seconds, relative float64, err error) {
	var times []float64
	for total := 0.0; len(times) < 5 && total < 0.2 && err == nil; total += seconds {
		seconds, relative, err = c.fit(ctx, o)
		times = append(times, seconds)
	}
	return stats.Median(times), relative, err
}

// recovered is the largest error that counts as a recovery.
const recovered = 1e-3

func timeAgainstDimension(ctx context.Context, s session) error {
	contenders := allContenders()
	lines := make([]series, len(contenders))
	for _, d := range sized(s, []int{100, 150, 200, 300, 400, 500}, []int{30, 40}) {
		c, err := newCube(ctx, d, 0.1, s.seed)
		if err != nil {
			return err
		}
		for i, method := range contenders {
			if lines[i].label = method.label; method.largest > 0 && d > method.largest {
				continue
			}
			seconds, relative, err := c.typicalFit(ctx, method.options)
			if err != nil {
				return err
			}
			if relative <= recovered {
				lines[i].add(float64(d), seconds)
			}
		}
	}
	return s.drawChart("cur-dimension.png", chart{title: "Time to recover d × d × d, rank 3, 10% outliers",
		xLabel: "d", yLabel: "seconds", logY: true, series: lines})
}

func timeAgainstError(ctx context.Context, s session) error {
	d := sized(s, 500, 40)
	c, err := newCube(ctx, d, 0.1, s.seed)
	if err != nil {
		return err
	}
	var lines []series
	for _, method := range allContenders() {
		if method.largest > 0 && d > method.largest {
			continue
		}
		if _, _, err := c.fit(ctx, method.options); err != nil { // the first run pays for fresh memory
			return err
		}
		line := series{label: method.label}
		for _, method.options.Tolerance = range sized(s, []float64{1e-3, 1e-5, 1e-7, 1e-9}, []float64{1e-3, 1e-7}) {
			seconds, relative, err := c.typicalFit(ctx, method.options)
			if err != nil {
				return err
			}
			line.add(seconds, relative)
		}
		lines = append(lines, line)
	}
	return s.drawChart("cur-error.png", chart{title: fmt.Sprintf("Error against time at d = %d, rank 3, 10%% outliers", d),
		xLabel: "seconds", yLabel: "relative error", logX: true, logY: true, series: lines})
}

func phaseDiagram(ctx context.Context, s session) error {
	d, trials := sized(s, 100, 30), sized(s, 5, 1)
	outliers := sized(s, []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8}, []float64{0.1, 0.8})
	oversample := sized(s, []float64{1, 1.5, 2, 3, 4}, []float64{1, 3})
	contenders := sampledContenders()
	grids := make([]shares, len(contenders))
	for i, method := range contenders {
		grids[i] = shares{title: method.label, x: oversample, y: outliers}
		for range outliers {
			grids[i].value = append(grids[i].value, make([]float64, len(oversample)))
		}
	}
	for row, share := range outliers {
		for trial := range uint64(trials) {
			c, err := newCube(ctx, d, share, s.seed+trial)
			if err != nil {
				return err
			}
			for i, method := range contenders {
				method.options.Seed = trial
				successes, err := c.recoveries(ctx, method.options, oversample)
				if err != nil {
					return err
				}
				for column, success := range successes {
					grids[i].value[row][column] += success / float64(trials)
				}
			}
		}
	}
	return s.drawShares("cur-phase.png", "oversampling υ", "outlier share", grids)
}

// recoveries returns 1 for each oversampling at which the fit recovers the cube, and 0 for the others.
func (c *cube) recoveries(ctx context.Context, o tensift.Options, oversample []float64) (successes []float64, err error) {
	for _, upsilon := range oversample {
		if o.Method == "auto" && len(successes) > 0 { // it sizes its own sample
			return slices.Repeat(successes, len(oversample)), nil
		} else if o.Method != "auto" {
			o.Oversample = upsilon
		}
		_, relative, err := c.fit(ctx, o)
		if err != nil {
			return nil, err
		}
		if successes = append(successes, 0); relative <= recovered {
			successes[len(successes)-1] = 1
		}
	}
	return successes, nil
}
