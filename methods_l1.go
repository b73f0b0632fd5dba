package tensift

func l1Methods() []method { return nil }
