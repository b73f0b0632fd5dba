// Command tensift splits a multi-way array into its low-rank structure and what does not belong to it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/tensift/tensift"
)

// Exit statuses.
const (
	exitBadInput = 1
	exitBadUsage = 2
	exitFailed   = 3
)

// errFailed ends a command whose verdict is "failed". The summary has already said why.
var errFailed = errors.New("failed")

func main() {
	delayFirstCollection()
	os.Exit(run(os.Args[1:]))
}

// delayFirstCollection lets the heap reach 16 MB in place of 4, which spares a sampled fit a twelfth of its time.
// Later collections come as usual, so large jobs take no more memory.
func delayFirstCollection() {
	if usual := debug.SetGCPercent(400); os.Getenv("GOGC") != "" {
		debug.SetGCPercent(usual)
	} else {
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills

	root := &cobra.Command{
		Use:           "tensift",
		Short:         "Split video, images, spectra and sensor arrays into low-rank structure and outliers",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		fitCommand(),
		applyCommand(),
		convertCommand(),
		infoCommand(),
		videoCommand(),
		demoCommand(),
		synthCommand(),
	)
	// Whatever goes wrong before a verb starts is a fault in the command line.
	started := false
	for _, verb := range root.Commands() {
		work := verb.RunE
		verb.Flags().SortFlags = false
		verb.RunE = func(cmd *cobra.Command, args []string) error {
			started = true
			return work(cmd, args)
		}
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return exitFailed
	case !started || errors.As(err, new(tensift.UsageError)):
		fmt.Fprintf(os.Stderr, "tensift: %v (see %s --help)\n", err, cmd.CommandPath())
		return exitBadUsage
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted; no output was written")
	}
	fmt.Fprintln(os.Stderr, "tensift:", err)
	return exitBadInput
}

func version() string { return fmt.Sprintf("%s (%s kernels)", tensift.Version, tensift.Kernels()) }

// arguments requires one argument for each name.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return fmt.Errorf("%s needs %s", cmd.Name(), names[len(args)])
		}
		if len(args) > len(names) {
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}
