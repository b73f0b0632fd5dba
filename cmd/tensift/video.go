package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/report"
	"github.com/tensift/tensift/video"
	"github.com/tensift/tensift/video/clip"
	"golang.org/x/term"
)

type videoJob struct {
	options video.Options
	input   clip.Options
	targets clip.Targets
	report  string
	rate    string
	json    bool
}

func videoCommand() *cobra.Command {
	var job videoJob
	cmd := &cobra.Command{
		Use:   "video INPUT",
		Short: "Split a fixed camera's video into background, foreground and masks",
		Long: `Split a fixed camera's video into background, foreground and masks.

INPUT is a file that ffmpeg decodes, - for standard input, a folder of images, or an array of
frames × height × width, with or without colour. Each OUT is a video file, a folder, an .npy,
or - for a Y4M stream on standard output. Folders and arrays need no ffmpeg.`,
		Example: `  tensift video street.mp4 --side-by-side view.mp4
  tensift video frames/ --background empty/ --masks masks.npy
  ffmpeg -i camera.mkv -f matroska - | tensift video - --foreground - | ffplay -`,
		Args: arguments("INPUT"),
		RunE: func(cmd *cobra.Command, args []string) error { return job.run(cmd.Context(), args[0]) },
	}
	flags, o := cmd.Flags(), &job.options
	flags.StringVar(&job.targets.Background, "background", "", "write the scene without its moving objects to `OUT`")
	flags.StringVar(&job.targets.Foreground, "foreground", "", "write the objects on black to `OUT`")
	flags.StringVar(&job.targets.Masks, "masks", "", "write 255 for foreground and 0 for background to `OUT`")
	flags.StringVar(&job.targets.SideBySide, "side-by-side", "", "write input, background, foreground and mask in one row to `OUT`")
	reportFlag(flags, &job.report)
	flags.BoolVar(&job.json, "json", false, "print the summary as one JSON object")
	flags.StringVar(&o.Method, "method", video.DefaultMethod, "the `METHOD`: "+strings.Join(video.Methods(), ", "))
	flags.IntVar(&o.Rank, "rank", 0, "other methods: the background's rank along time (default 1)")
	flags.BoolVar(&o.Resample, "resample", false, "CUR methods: draw new indices in each iteration")
	flags.IntVar(&o.Window, "window", 0, "the `FRAMES` held at once (default 300, or as many as fit in 512 MB)")
	flags.Func("fps", "the frame `RATE` of video outputs (default: the input's, or 25)", func(text string) error {
		rate, ok := new(big.Rat).SetString(text)
		if !ok || rate.Sign() <= 0 {
			return errors.New("want a positive number, such as 25 or 30000/1001")
		}
		job.rate = rate.String()
		return nil
	})
	inputFlags(flags, &job.input.Options)
	listFlag(flags, &job.input.Reshape, "reshape", "give an array this `SHAPE`")
	optionalFlag(flags, &job.input.FrameAxis, strconv.Atoi, "sample-axis", "the `AXIS` along which frames lie (default: the last of a .mat, else the first)")
	flags.Uint64Var(&o.Seed, "seed", 0, "the random seed")
	flags.IntVar(&o.Threads, "threads", 0, "the most threads to use (default: one for each core)")
	return cmd
}

func (job *videoJob) check(path string) error {
	streams := job.targets.Streams() > 0
	switch {
	case streams && job.json:
		return tensift.UsageError("--json and a video cannot share standard output")
	case streams && term.IsTerminal(int(os.Stdout.Fd())), path == clip.Standard && term.IsTerminal(int(os.Stdin.Fd())):
		return tensift.UsageError("- stands for a pipe, but this is a terminal")
	}
	if err := job.options.Check(); err != nil {
		return err
	}
	return job.targets.Check()
}

func (job *videoJob) run(ctx context.Context, path string) error {
	if err := job.check(path); err != nil {
		return err
	}
	// The heap is a window of frames without pointers: cheap to scan, and dear to double.
	debug.SetGCPercent(25)
	// ffprobe closes its pipe once it has seen enough, which is no reason to stop.
	signal.Ignore(syscall.SIGPIPE)
	ctx, clearProgress := withProgress(ctx)
	defer clearProgress()
	in, err := clip.Open(ctx, path, job.input)
	if err != nil {
		return err
	}
	defer in.Close()
	if job.rate != "" {
		in.Rate = job.rate
	}
	batch := output.NewBatch(in.Paths...)
	batch.Live = in.Info().Live
	defer batch.Discard()
	if err := batch.Check(job.report); err != nil {
		return err
	}
	out, err := clip.Create(ctx, batch, job.targets, in)
	if err != nil {
		return err
	}
	defer out.Close()
	page := &report.Clip{Title: reportTitle(path, job.input.Var)}
	summary, err := video.Separate(ctx, in, job.options, func(f *video.Frame) error {
		if job.report != "" {
			page.Add(f)
		}
		return out.Write(f)
	})
	if err != nil && batch.Live && summary != nil && summary.Frames > 0 {
		// A stream cannot be read again, so what has grown in place is completed. Ctrl-C may have done that to the encoders.
		_ = out.Finish()
		if ctx.Err() == nil {
			return fmt.Errorf("after %d frames: %w", summary.Frames, err)
		}
		ctx = context.WithoutCancel(ctx)
	} else if err != nil {
		return err
	} else if err := out.Finish(); err != nil {
		return err
	}
	if err := writeReport(batch, job.report, func(w io.Writer) error { return page.Write(ctx, w, summary) }); err != nil {
		return err
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	clearProgress()
	return job.print(summary)
}

func (job *videoJob) print(s *video.Summary) (err error) {
	switch {
	case job.json:
		err = json.NewEncoder(os.Stdout).Encode(s)
	case job.targets.Streams() > 0:
		_, err = fmt.Fprint(os.Stderr, describeVideo(s))
	case job.targets == (clip.Targets{}) && job.report == "":
		_, err = fmt.Print(describeVideo(s), "Nothing was written: add --report view.html, --side-by-side view.mp4, --background, --foreground or --masks.\n")
	default:
		_, err = fmt.Print(describeVideo(s))
	}
	if err == nil && s.Verdict == tensift.Failed {
		return errFailed
	}
	return err
}

func describeVideo(s *video.Summary) string {
	return fmt.Sprintf("%s: %s\n%d frames of %d×%d by %s at rank %d, %.1f%% foreground, in %.3g s (%.0f frames/s)\n",
		s.Verdict, s.Reason, s.Frames, s.Width, s.Height, s.Method, s.Rank, 100*s.Foreground, s.Seconds, float64(s.Frames)/s.Seconds)
}
