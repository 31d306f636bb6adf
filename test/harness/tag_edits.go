package harness

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vapi/tags"
)

// RenameTag gives a tag another name. Its id and what it is attached to stay.
func (v *VCenter) RenameTag(id, name string) {
	GinkgoHelper()
	Expect(v.tagging().UpdateTag(context.Background(), &tags.Tag{ID: id, Name: name})).To(Succeed())
}

// RenameCategory gives a tag category another name.
func (v *VCenter) RenameCategory(id, name string) {
	GinkgoHelper()
	Expect(v.tagging().UpdateCategory(context.Background(), &tags.Category{ID: id, Name: name})).To(Succeed())
}
