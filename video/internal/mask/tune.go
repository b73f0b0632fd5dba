package mask

import (
	"os"
	"strconv"
	"sync"
)

var tuned sync.Map

func Tune(name string, v float64) float64 {
	if x, ok := tuned.Load(name); ok {
		return x.(float64)
	}
	if x, err := strconv.ParseFloat(os.Getenv("T_"+name), 64); err == nil {
		v = x
	}
	tuned.Store(name, v)
	return v
}
