package main

func Example() {
	main()
	// Output:
	// ticket: review order 2 of c-23
	// ticket: review order 3 of c-42
	// 3 of 3 orders are settled
}
