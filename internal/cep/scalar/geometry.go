package scalar

func shapeFunctions() library { return library{} }
func shapeMethods() library   { return library{} }
