package discord_test

import (
	"fmt"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/discord"
)

func Example() {
	out, err := discord.New(discord.Config{URL: "https://discord.example/api/webhooks/1/token", Mentions: []string{"role:8"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer out.Close()

	shown, err := out.Preview(sink.Notification{Body: []byte("pump_7 is dry")})
	fmt.Println(string(shown.Body), err)
	// Output: {"content":"<@&8> pump\\_7 is dry","allowed_mentions":{"parse":[],"roles":["8"]}} <nil>
}
