SUFFIX = ".internal"
