package main

import (
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"github.com/tensift/tensift/format/output"
	"github.com/tensift/tensift/video/clip"
)

func reportFlag(flags *pflag.FlagSet, path *string) {
	flags.Func("report", "write a page to look at in a browser to an HTML `FILE`", func(text string) error {
		if extension := strings.ToLower(filepath.Ext(text)); extension != ".html" && extension != ".htm" {
			return errors.New("a report is a web page, so its file must end in .html")
		}
		*path = text
		return nil
	})
}

// reportTitle names an input without its folders, since reports get passed on.
func reportTitle(path, variable string) string {
	if path == clip.Standard {
		return "standard input"
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // so that "." has a name
	}
	if variable != "" {
		return filepath.Base(path) + ": " + variable
	}
	return filepath.Base(path)
}

// writeReport adds a report to the batch, unless path is empty.
func writeReport(batch *output.Batch, path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := batch.Create(path)
	if err != nil {
		return err
	}
	return output.Failed(path, write(file))
}
