package argocd

// Status is the part of an Application's status that we read.
type Status struct {
	Sync           struct{ Status, Revision string }
	Health         Health
	Resources      []Resource
	Conditions     []struct{ Type, Message string }
	OperationState struct {
		Phase, Message string
		SyncResult     struct{ Revision string }
	}
}

// Health is Healthy, Progressing, Degraded or Missing, and why.
type Health struct{ Status, Message string }

// Resource is one object of an Application.
type Resource struct {
	Kind, Name string
	// Status is Synced or OutOfSync.
	Status string
	Health Health
}

// Resource gives the zero value for an object that the Application does not have.
func (s Status) Resource(kind, name string) Resource {
	for _, resource := range s.Resources {
		if resource.Kind == kind && resource.Name == name {
			return resource
		}
	}
	return Resource{}
}

// Settled reports whether that commit is Synced and Healthy, with no sync under way.
func (s Status) Settled(commit string) bool {
	return s.Sync.Revision == commit && s.Sync.Status == "Synced" && s.Health.Status == "Healthy" && s.OperationState.Phase != "Running"
}
