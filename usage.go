package tensift

import (
	"fmt"
	"math"
	"slices"

	"github.com/tensift/tensift/tucker"
)

// UsageError reports options that are wrong whatever the data.
type UsageError string

func (e UsageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

// setting names an option that only some methods take, as the command line spells it.
type setting string

const (
	rankSetting       setting = "rank"
	toleranceSetting  setting = "tol"
	iterationsSetting setting = "max-iterations"
	timeLimitSetting  setting = "time-limit"
	workersSetting    setting = "workers"
	maxErrorSetting   setting = "max-error"
	sequentialSetting setting = "sequential"
	convexSetting     setting = "convex"
	samplingSetting   setting = "sampling"
	resampleSetting   setting = "resample"
	oversampleSetting setting = "oversample"
	decaySetting      setting = "decay"
	thresholdSetting  setting = "threshold"
)

// Check returns a UsageError if the options are wrong whatever the data. Fit calls it too.
func (o *Options) Check() error {
	m, err := findMethod(o.Method)
	if err != nil {
		return err
	}
	within := func(value, limit float64) bool { return value > 0 && value < limit }
	for _, s := range []struct {
		name         setting
		given, valid bool
		want         string
	}{
		{rankSetting, len(o.Rank) > 0, !slices.ContainsFunc(o.Rank, func(r int) bool { return r < 1 && r != All }), "at least 1, or all"},
		{toleranceSetting, o.Tolerance != 0, within(o.Tolerance, 1), "between 0 and 1"},
		{iterationsSetting, o.MaxIterations != 0, o.MaxIterations > 0, "positive"},
		{timeLimitSetting, o.TimeLimit != 0, o.TimeLimit > 0, "positive"},
		{workersSetting, o.Workers != nil, true, ""},
		{maxErrorSetting, o.MaxError != 0, o.MaxError >= tucker.LeastMaxError && o.MaxError < 1 && len(o.Rank) == 0, "between 1e-7 and 1, and given in place of rank"},
		{sequentialSetting, o.Sequential, true, ""},
		{convexSetting, o.Convex, true, ""},
		{samplingSetting, o.Sampling != "", o.Sampling == "fiber" || o.Sampling == "chidori", "fiber or chidori"},
		{resampleSetting, o.Resample, true, ""},
		{oversampleSetting, o.Oversample != 0, within(o.Oversample, math.Inf(1)), "positive"},
		{decaySetting, o.Decay != 0, within(o.Decay, 1), "between 0 and 1"},
		{thresholdSetting, o.Threshold != 0, within(o.Threshold, math.Inf(1)), "positive"},
	} {
		if s.given && !slices.Contains(m.takes, s.name) {
			return usagef("method %s does not use %s", m.name, s.name)
		}
		if s.given && !s.valid {
			return usagef("%s must be %s", s.name, s.want)
		}
	}
	if o.Threads < 0 || o.Threads > maxThreads {
		return usagef("threads must be between 0 and %d", maxThreads)
	}
	return nil
}

const maxThreads = 4096
