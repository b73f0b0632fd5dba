package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/tensift/tensift/internal/progress"
	"golang.org/x/term"
)

// meter shows the present stage on one line of a terminal.
type meter struct {
	mu    sync.Mutex
	next  time.Time
	shown bool
}

// withProgress returns a context whose progress is shown on standard error, if that is a terminal,
// and a function that clears the line.
func withProgress(ctx context.Context) (context.Context, func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return ctx, func() {}
	}
	m := &meter{next: time.Now().Add(300 * time.Millisecond)}
	return progress.With(ctx, m.report), m.clear
}

const meterWidth = 60

func (m *meter) report(stage string, done, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.next) {
		return
	}
	line := fmt.Sprintf("%s: %d", stage, done)
	if total > 0 {
		line = fmt.Sprintf("%s: %.0f%%", stage, 100*float64(done)/float64(total))
	}
	fmt.Fprintf(os.Stderr, "\r%-*.*s", meterWidth, meterWidth, line)
	m.next, m.shown = time.Now().Add(100*time.Millisecond), true
}

func (m *meter) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shown {
		fmt.Fprintf(os.Stderr, "\r%*s\r", meterWidth, "")
	}
	m.shown = false
}
