package tensift

func fullMethods() []method { return nil }
