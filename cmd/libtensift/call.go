package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"
)

// message is what the host takes from a call. Any message may have progress, and at most one of the other fields.
type message struct {
	Result   any       `json:"result,omitempty"`
	Error    *failure  `json:"error,omitempty"`
	Question any       `json:"question,omitempty"`
	Progress *progress `json:"progress,omitempty"`

	// take receives the answer to a question.
	take func(answer []byte)
}

type failure struct {
	Text string `json:"text"`
	// Errno is set where the operating system refused, and Bug where the fault is tensift's own.
	Errno int  `json:"errno"`
	Bug   bool `json:"bug"`
}

type progress struct {
	Stage string `json:"stage"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// call is one request at work.
type call struct {
	ctx      context.Context
	cancel   context.CancelFunc
	messages chan message
	finished chan struct{}
	progress atomic.Pointer[progress]

	// lent is the message that the host is reading, which keeps its arrays alive.
	lent message
	text runtime.Pinner
}

func start(request []byte) *call {
	c := &call{messages: make(chan message), finished: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	go func() {
		last := c.run(request)
		close(c.finished)
		_ = c.send(last) // a host that has ended the call wants no result
	}()
	return c
}

func (c *call) run(request []byte) (last message) {
	defer func() {
		if cause := recover(); cause != nil {
			last = message{Error: &failure{Text: fmt.Sprintf("%v\n%s", cause, debug.Stack()), Bug: true}}
		}
	}()
	result, err := c.perform(request)
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return message{Error: &failure{Text: err.Error(), Errno: int(errno)}}
	}
	if result == nil {
		result = struct{}{}
	}
	return message{Result: result}
}

func (c *call) send(m message) error {
	select {
	case c.messages <- m:
		return nil
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

// ask puts a question to the host. It hands the answer to use while the answer's arrays are valid.
func ask[Answer any](c *call, question any, use func(Answer) error) error {
	used := make(chan error, 1)
	err := c.send(message{Question: question, take: func(text []byte) {
		var answer Answer
		err := json.Unmarshal(text, &answer)
		if err == nil {
			err = use(answer)
		}
		used <- err
	}})
	if err != nil {
		return err
	}
	select {
	case err := <-used:
		return err
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

// next returns the text of the next message, which ends with a zero byte.
func (c *call) next(wait time.Duration) *byte {
	select {
	case c.lent = <-c.messages:
	case <-time.After(wait):
		c.lent = message{}
	}
	c.lent.Progress = c.progress.Swap(nil)
	text, err := json.Marshal(c.lent)
	if err != nil {
		text, _ = json.Marshal(message{Error: &failure{Text: err.Error(), Bug: true}})
	}
	text = append(text, 0)
	c.text.Unpin()
	c.text.Pin(&text[0])
	return &text[0]
}

func (c *call) answer(text []byte) { c.lent.take(text) }

func (c *call) end() {
	c.cancel()
	<-c.finished
	c.text.Unpin()
}
