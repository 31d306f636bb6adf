package backend

import (
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// lockTable is the DynamoDB table with a state's lock and its digest.
type lockTable struct {
	client *dynamodb.Client
	name   string
	// path is bucket/key.
	path string
}

type item = map[string]types.AttributeValue

func str(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func (t *lockTable) read(ctx context.Context, id, attribute string) (string, error) {
	out, err := t.client.GetItem(ctx,
		&dynamodb.GetItemInput{TableName: &t.name, Key: item{"LockID": str(id)}, ConsistentRead: aws.Bool(true)})
	if err != nil {
		return "", err
	}
	if value, ok := out.Item[attribute].(*types.AttributeValueMemberS); ok {
		return value.Value, nil
	}
	return "", nil
}

func (t *lockTable) digest(ctx context.Context) (string, error) {
	return t.read(ctx, t.path+"-md5", "Digest")
}

func (t *lockTable) setDigest(ctx context.Context, digest string) error {
	_, err := t.client.PutItem(ctx,
		&dynamodb.PutItemInput{TableName: &t.name, Item: item{"LockID": str(t.path + "-md5"), "Digest": str(digest)}})
	return err
}

func (t *lockTable) lock(ctx context.Context, info lockInfo) (*lockInfo, error) {
	_, err := t.client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: &t.name, Item: item{"LockID": str(t.path), "Info": str(string(info.json()))},
		ConditionExpression: aws.String("attribute_not_exists(LockID)"),
	})
	if !conditionFailed(err) {
		return nil, err
	}
	stored, err := t.read(ctx, t.path, "Info")
	if holder := readHolder(strings.NewReader(stored)); err == nil && holder.ID != info.ID {
		return holder, nil
	}
	return nil, err
}

func (t *lockTable) unlock(ctx context.Context, info lockInfo) error {
	_, err := t.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName: &t.name, Key: item{"LockID": str(t.path)},
		ConditionExpression: aws.String("contains(Info, :id)"), ExpressionAttributeValues: item{":id": str(info.ID)},
	})
	if conditionFailed(err) {
		return nil
	}
	return err
}

func conditionFailed(err error) bool {
	_, failed := errors.AsType[*types.ConditionalCheckFailedException](err)
	return failed
}
