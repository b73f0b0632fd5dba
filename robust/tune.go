package robust

import (
	"fmt"
	"os"
	"strconv"
)

func tune(name string, value float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("T_"+name), 64); err == nil {
		return v
	}
	return value
}

var debugging = os.Getenv("T_DEBUG") != ""

func debug(a ...any) {
	if debugging {
		fmt.Fprintln(os.Stderr, a...)
	}
}
