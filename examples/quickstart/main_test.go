package main

func Example() {
	main()
	// Output:
	// Events:
	// {"site": "north", "pump": "P1", "bar": 7.5}
	// {"site": "north", "pump": "P2", "bar": 4.2}
	// {"site": "north", "pump": "P3", "bar": 9.1}
	//
	// Rule: bar > 6
	//
	// The receiver answers 503 to {"text":"P1 is at 7.5 bar"}
	// The receiver answers 503 to {"text":"P1 is at 7.5 bar"}
	// The receiver answers 200 to {"text":"P1 is at 7.5 bar"}
	// The receiver answers 200 to {"text":"P3 is at 9.1 bar"}
	//
	// 3 events, 2 notifications, 2 failed attempts, 0 dead letters.
}
