package v1alpha1

import kmapi "kmodules.xyz/client-go/api/v1"

// The conditions of the two sides of a loan. Each is present only while it holds.
const (
	ConditionLending   kmapi.ConditionType = "Lending"
	ConditionBorrowing kmapi.ConditionType = "Borrowing"
)

// Reasons on Ready. All but InvalidPolicy clear by themselves, or when something else arrives.
const (
	ReasonPolicyNotFound Reason = "PolicyNotFound"
	ReasonExtenderFailed Reason = "ExtenderFailed"
	ReasonInvalidPolicy  Reason = "InvalidPolicy"
)

// Reasons of events, and of the conditions of a loan.
const (
	ReasonScheduled        Reason = "Scheduled"
	ReasonFailedScheduling Reason = "FailedScheduling"
	ReasonPreempted        Reason = "Preempted"
	ReasonBorrowed         Reason = "Borrowed"
	ReasonLoanReturned     Reason = "LoanReturned"
)
