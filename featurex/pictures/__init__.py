"""Pictures of faces for people to look at: averages, transforms, morphs and stimuli."""
