package main

func Example() {
	main()
	// Output:
	// The webhook answers 200 to {"ref": "r-41", "level": "alarm", "room": "freezer A", "note": "warmer than -15 C"}
	// The webhook answers 200 to {"ref": "r-42", "level": "routine", "room": "freezer A", "note": "defrost finished"}
	// The webhook answers 200 to {"ref": "r-43", "level": "urgent", "room": "dock 2", "note": "door open for 10 min"}
	// The webhook answers 200 to {"ref": "r-44", "level": "notice", "room": "chiller B", "note": "humidity at 80%"}
	// The webhook answers 200 to {"ref": "r-41", "level": "alarm", "room": "freezer A", "note": "warmer than -15 C"}
	// The webhook answers 200 to {"ref": "r-45", "level": "routine", "room": "dock 2", "note": "door closed"}
	// The webhook answers 200 to {"ref": "r-46", "level": "alarm", "room": "chiller B", "note": "compressor stopped"}
	// The webhook answers 200 to {"ref": "r-47", "level": "notice", "room": "chiller B", "note": "compressor restarted"}
	// The receiver answers 503 to {"ref":"r-41","text":"ALARM in freezer A: warmer than -15 C"}
	// The receiver answers 503 to {"ref":"r-41","text":"ALARM in freezer A: warmer than -15 C"}
	// The receiver answers 200 to {"ref":"r-41","text":"ALARM in freezer A: warmer than -15 C"}
	// The receiver answers 200 to {"ref":"r-43","text":"URGENT in dock 2: door open for 10 min"}
	// The receiver answers 200 to {"ref":"r-46","text":"ALARM in chiller B: compressor stopped"}
	//
	// After a restart:
	// The webhook answers 200 to {"ref": "r-41", "level": "alarm", "room": "freezer A", "note": "warmer than -15 C"}
	// The receiver gets nothing.
}
