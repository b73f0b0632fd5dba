package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/tensift/tensift/format"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/report"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
	"github.com/tensift/tensift/video"
)

func demoCommand() *cobra.Command {
	spec, folder := synth.Clip{Frames: 200, Height: 240, Width: 320, Noise: 3}, ""
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Separate a generated clip, score the result and leave a report to open",
		Args:  arguments(),
		RunE:  func(cmd *cobra.Command, _ []string) error { return runDemo(cmd.Context(), spec, folder) },
	}
	cmd.Flags().StringVarP(&folder, "output", "o", "tensift-demo", "write the report and a picture to `FOLDER`")
	cmd.Flags().Uint64Var(&spec.Seed, "seed", 0, "the random seed")
	return cmd
}

// demoRows is the number of frames in the demo's picture.
const demoRows = 5

func runDemo(ctx context.Context, spec synth.Clip, folder string) error {
	fmt.Printf("A generated street, %d frames: daylight fades, a lamp comes on, and one person stands still for 60%% of the time.\n", spec.Frames)
	truth := spec.Generate()
	clip, err := video.NewArrayReader(ctx, truth.Frames)
	if err != nil {
		return err
	}
	var (
		masks   = make([]byte, 0, len(truth.Masks.Data))
		sheet   = tensor.New[uint8](demoRows*spec.Height, video.Panels*spec.Width, 3)
		page    = &report.Clip{Title: "A generated street"}
		squares int
	)
	summary, err := video.Separate(ctx, clip, video.Options{}, func(f *video.Frame) error {
		page.Add(f)
		masks = append(masks, f.Mask...)
		for i, want := range truth.Background.Data[f.Index*f.Len():][:f.Len()] {
			squares += (int(f.Background[i]) - int(want)) * (int(f.Background[i]) - int(want))
		}
		if every := spec.Frames / demoRows; f.Index%every == every/2 {
			f.SideBySide(sheet.Data[f.Index/every*video.Panels*f.Len():])
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return output.Failed(folder, err)
	}
	batch, picture, html := output.NewBatch(), filepath.Join(folder, "separation.png"), filepath.Join(folder, "report.html")
	defer batch.Discard()
	if err := format.Write(ctx, batch, picture, sheet, format.Meta{Depth: tensor.Uint8}); err != nil {
		return err
	}
	if err := writeReport(batch, html, func(w io.Writer) error { return page.Write(ctx, w, summary) }); err != nil {
		return err
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	fmt.Print(describeVideo(summary))
	fmt.Printf("Against the known truth: the masks have an F-measure of %.3f, and the background is off by %.1f grey levels (RMS).\n",
		truth.FMeasure(masks), math.Sqrt(float64(squares)/float64(len(truth.Background.Data))))
	fmt.Printf("In %s, each row shows a frame, its background, its foreground and its mask.\n", picture)
	fmt.Printf("Open %s in a browser, and drag the slider through the clip.\n", html)
	return nil
}
