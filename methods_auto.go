package tensift

func autoMethods() []method { return nil }
