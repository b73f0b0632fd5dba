package tensift

func curMethods() []method { return nil }
