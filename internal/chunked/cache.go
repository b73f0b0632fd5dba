package chunked

import (
	"slices"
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
	// Chunks are cut from large allocations, whose pages cost less to touch.
	alloc        Alloc
	size, unmade int // bytes in a chunk, and chunks that may still be needed
}

func newCache(alloc Alloc, capacity, size int) *cache {
	c := &cache{alloc: alloc, size: size, unmade: capacity}
	c.chunks, _ = simplelru.NewLRU(max(capacity, 2), func(_ int, dropped *chunk) { // fails only without capacity
		dropped.evicted = true
		c.recycle(dropped)
	})
	return c
}

func (c *cache) recycle(k *chunk) {
	if k.evicted && k.users == 0 {
		c.free = append(c.free, k.bytes)
	}
}

// acquire returns chunk i, which stays valid until it is released. A new one comes with old bytes to fill.
func (c *cache) acquire(i int) (*chunk, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k, ok := c.chunks.Get(i)
	if !ok {
		if len(c.free) == 0 {
			count := max(1, min(c.unmade, 16<<20/c.size))
			data, err := c.alloc(count * c.size)
			if err != nil {
				return nil, err
			}
			c.free, c.unmade = slices.Collect(slices.Chunk(data, c.size)), c.unmade-count
		}
		k, c.free = &chunk{bytes: c.free[len(c.free)-1]}, c.free[:len(c.free)-1]
		c.chunks.Add(i, k)
	}
	k.users++
	return k, nil
}

// release ends a use of chunk i, and drops it unless it should be kept.
func (c *cache) release(i int, k *chunk, keep bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !keep && !k.evicted {
		c.chunks.Remove(i)
	}
	k.users--
	c.recycle(k)
}
