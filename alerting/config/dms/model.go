package dms

import "github.com/tocsin/tocsin/internal/document"

// These types list the keys that the format has. A *document.Node passes into
// the native document as it is, and is checked there.
type (
	alertingSpec struct {
		Allowed document.Located[bool]       `yaml:"ALLOWED"`
		Rules   []document.Located[ruleSpec] `yaml:"RULES"`
	}

	ruleSpec struct {
		Name      *document.Node         `yaml:"NAME"`
		Allowed   document.Located[bool] `yaml:"ALLOWED"`
		Condition *document.Node         `yaml:"CONDITION"`
		// Redis is decoded by itself, once it has inherited from the main block.
		Redis    *document.Node `yaml:"REDIS"`
		Consumer struct {
			Stream       string  `yaml:"STREAM_NAME"`
			Group        string  `yaml:"GROUP"`
			BlockTimeout seconds `yaml:"BLOCK_TIMEOUT"`
		} `yaml:"CONSUMER"`
		Expiration struct {
			Path    string  `yaml:"TS"`
			Seconds seconds `yaml:"SECONDS"`
		} `yaml:"EXPIRATION"`
		Destinations struct {
			HTTP []document.Located[actionSpec] `yaml:"HTTP"`
		} `yaml:"DESTINATIONS"`
	}

	actionSpec struct {
		Name    *document.Node          `yaml:"NAME"`
		Method  *document.Node          `yaml:"METHOD"`
		URL     *document.Node          `yaml:"URL"`
		Headers *document.Node          `yaml:"HEADERS"`
		Args    *document.Node          `yaml:"ARGS"`
		Body    *document.Node          `yaml:"BODY"`
		Retries document.Located[int32] `yaml:"RETRIES"`
		OrderBy *document.Node          `yaml:"ORDER_BY"`

		// Any of these gives the action a sink of its own.
		RetryStatuses *document.Node `yaml:"RETRY_STATUSES"`
		Timeout       seconds        `yaml:"TIMEOUT"`
		Concurrency   *document.Node `yaml:"CONCURRENCY"`
		Rate          *document.Node `yaml:"RATE"`
		Burst         *document.Node `yaml:"BURST"`
		BreakAfter    *document.Node `yaml:"BREAK_AFTER"`
		Auth          authSpec       `yaml:"AUTH"`
		Sign          struct {
			Secrets *document.Node `yaml:"SECRETS"`
		} `yaml:"SIGN"`
	}

	authSpec struct {
		Basic struct {
			Username *document.Node `yaml:"USERNAME"`
			Password *document.Node `yaml:"PASSWORD"`
		} `yaml:"BASIC"`
		Bearer *document.Node `yaml:"BEARER"`
		OAuth2 struct {
			TokenURL     *document.Node `yaml:"TOKEN_URL"`
			ClientID     *document.Node `yaml:"CLIENT_ID"`
			ClientSecret *document.Node `yaml:"CLIENT_SECRET"`
			Scopes       *document.Node `yaml:"SCOPES"`
			Params       *document.Node `yaml:"PARAMS"`
		} `yaml:"OAUTH2"`
	}

	redisSpec struct {
		Host              string                   `yaml:"HOST"`
		Port              document.Located[uint16] `yaml:"PORT"`
		Username          *document.Node           `yaml:"USERNAME"`
		Password          *document.Node           `yaml:"PASSWORD"`
		DB                int                      `yaml:"DB"`
		IsSentinel        bool                     `yaml:"IS_SENTINEL"`
		SentinelMaster    string                   `yaml:"SENTINEL_MASTER_NAME"`
		SentinelUsername  *document.Node           `yaml:"SENTINEL_USERNAME"`
		SentinelPassword  *document.Node           `yaml:"SENTINEL_PASSWORD"`
		SentinelAddresses []string                 `yaml:"SENTINEL_ADDRESSES"`
	}

	seconds = document.Located[float64]
)
