package main

func Example() {
	main()
	// Output:
	// Library (Ground) is at 19.
	//   The broker hears: school/Ground mean=19.0 CEL rooms=1
	// Kitchen (Ground) is at 24.
	//   The broker hears: school/Ground mean=21.5 CEL rooms=2
	// Studio (Attic) is at 26.5.
	//   The broker hears: school/Attic mean=26.5 CEL rooms=1
	// Kitchen (Ground) is at 21.
	//   The broker hears: school/Ground mean=20.0 CEL rooms=2
}
