package slack_test

import (
	"fmt"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/slack"
)

func Example() {
	out, err := slack.New(slack.Config{URL: "https://slack.example/services/T1/B1/token"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer out.Close()

	shown, err := out.Preview(sink.Notification{Body: []byte("<!here> P7")})
	fmt.Println(string(shown.Body), err)
	// Output: {"text":"&lt;!here&gt; P7","mrkdwn":false,"parse":"none","unfurl_links":false,"unfurl_media":false,"blocks":[{"type":"section","text":{"type":"plain_text","text":"&lt;!here&gt; P7","emoji":false}}]} <nil>
}
