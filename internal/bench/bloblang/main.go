// Command bloblang puts generated mappings and interpolations to Bento, and
// writes its answers for the tests of template/bloblang to replay.
//
// The output is gzipped JSON lines: first an array of events, and then an array
// for each source, of its kind, its text and an answer for each event.
package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"time"

	"github.com/warpstreamlabs/bento/public/bloblang"
	_ "github.com/warpstreamlabs/bento/public/components/pure"
	"github.com/warpstreamlabs/bento/public/service"
)

// An answer is one of these, or else "=" and the bytes that Bento would send.
const failed, dropped = "error", "dropped"

func main() {
	seed := flag.Uint64("seed", 1, "seed of the generator")
	count := flag.Int("count", 2000, "how many sources to generate")
	flag.Parse()
	time.Local = time.UTC                                                                    // the zone in which Bento writes a number of seconds
	if err := record(generator{Rand: rand.New(rand.NewPCG(*seed, 0))}, *count); err != nil { //nolint:gosec // seeded to be repeatable
		log.Fatal(err)
	}
}

func record(g generator, count int) error {
	compressed := gzip.NewWriter(os.Stdout)
	out := json.NewEncoder(compressed)
	out.SetEscapeHTML(false)
	events := []string{g.event(), g.event(), g.event(), `{"s":null,"n":"7","words":[],"o":{}}`}
	err := out.Encode(events)
	for i := 0; i < count && err == nil; i++ {
		row, answer := []string{"mapping", g.mapping()}, mapped
		if i%10 == 0 {
			row, answer = []string{"interpolation", g.interpolation()}, interpolated
		}
		for _, event := range events {
			row = append(row, answer(row[1], service.NewMessage([]byte(event))))
		}
		err = out.Encode(row)
	}
	return errors.Join(err, compressed.Close())
}

func mapped(src string, message *service.Message) string {
	mapping, err := bloblang.Parse(src)
	if err != nil {
		return failed
	}
	result, err := message.BloblangQuery(mapping)
	if err != nil {
		return failed
	} else if result == nil {
		return dropped
	}
	return sent(result.AsBytes())
}

func interpolated(src string, message *service.Message) string {
	text, err := service.NewInterpolatedString(src)
	if err != nil {
		return failed
	}
	return sent(text.TryBytes(message))
}

func sent(data []byte, err error) string {
	if err != nil {
		return failed
	}
	return "=" + string(data)
}
