// Command papers reruns the experiments of the papers that tensift implements. It draws each figure and prints its numbers.
//
// Usage: go run ./bench/papers [-quick] [-out DIR] [-seed N] [EXPERIMENT...]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
)

// experiment draws one or more figures.
type experiment struct {
	name, summary string
	run           func(ctx context.Context, s session) error
}

func experiments() []experiment {
	return slices.Concat(
		l1Experiments(),
		curExperiments(),
		pictureExperiments(),
	)
}

// session is what the command line asks of every experiment.
type session struct {
	// quick asks for small sizes and few trials: a second or two in all.
	quick bool
	out   string
	seed  uint64
	// clip and faces name the data of the experiments with pictures.
	clip, faces string
}

// sized returns the full value, or in quick mode the small one.
func sized[T any](s session, full, quick T) T {
	if s.quick {
		return quick
	}
	return full
}

func main() {
	var s session
	flag.BoolVar(&s.quick, "quick", false, "run small sizes and few trials")
	flag.StringVar(&s.out, "out", "", "write the figures to `DIR` (default docs/figures, or a temporary folder with -quick)")
	flag.Uint64Var(&s.seed, "seed", 0, "the random seed")
	flag.StringVar(&s.clip, "clip", "", "compare the methods on the first 100 frames of this `VIDEO` (default: a generated one)")
	flag.StringVar(&s.faces, "faces", "", "compare the methods on this `FOLDER` of aligned images")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: go run ./bench/papers [FLAGS] [EXPERIMENT...]\n\nExperiments (default: all):")
		for _, e := range experiments() {
			fmt.Fprintf(os.Stderr, "  %-16s %s\n", e.name, e.summary)
		}
		fmt.Fprintln(os.Stderr, "\nFlags:")
		flag.PrintDefaults()
	}
	flag.Parse()
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := s.run(ctx, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (s session) run(ctx context.Context, names []string) (err error) {
	chosen := experiments()
	for _, name := range names {
		if !slices.ContainsFunc(chosen, func(e experiment) bool { return e.name == name }) {
			return fmt.Errorf("unknown experiment %q: -help lists them", name)
		}
	}
	if s.out == "" && s.quick {
		if s.out, err = os.MkdirTemp("", "tensift-figures-"); err != nil {
			return err
		}
	} else if s.out == "" {
		s.out = "docs/figures"
	}
	if err := os.MkdirAll(s.out, 0o755); err != nil {
		return err
	}
	for _, e := range chosen {
		if len(names) == 0 || slices.Contains(names, e.name) {
			fmt.Printf("## %s: %s\n\n", e.name, e.summary)
			if err := e.run(ctx, s); err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
		}
	}
	fmt.Println("Figures are in", s.out)
	return nil
}
