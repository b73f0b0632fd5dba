package chunked

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/tensift/tensift/tensor"
)

// chunk is decoded once, by the first goroutine that needs it.
type chunk struct {
	once    sync.Once
	bytes   []byte
	source  tensor.Source
	err     error
	users   int
	evicted bool
}

// cache keeps the chunks that were used last, and reuses the bytes of those that it drops.
type cache struct {
	mu     sync.Mutex
	chunks *simplelru.LRU[int, *chunk]
	free   [][]byte
}

func newCache(capacity int) *cache {
	c := new(cache)
	c.chunks, _ = simplelru.NewLRU(max(capacity, 2), func(_ int, dropped *chunk) { // fails only without capacity
		dropped.evicted = true
		c.recycle(dropped)
	})
	return c
}

func (c *cache) recycle(k *chunk) {
	if k.evicted && k.users == 0 && k.bytes != nil {
		c.free = append(c.free, k.bytes)
	}
}

// acquire returns chunk i, which stays valid until it is released. A new one may come with old bytes to fill.
func (c *cache) acquire(i int) *chunk {
	c.mu.Lock()
	defer c.mu.Unlock()
	k, ok := c.chunks.Get(i)
	if !ok {
		k = new(chunk)
		if c.chunks.Add(i, k); len(c.free) > 0 {
			k.bytes, c.free = c.free[len(c.free)-1], c.free[:len(c.free)-1]
		}
	}
	k.users++
	return k
}

func (c *cache) release(k *chunk) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k.users--
	c.recycle(k)
}
