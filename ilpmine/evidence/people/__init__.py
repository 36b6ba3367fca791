"""Evidence between people: the example is a person, and a rule's value is its rate in them."""
