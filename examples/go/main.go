// Asks mathvote one question over TLS, and waits out a quota if the wait is short.
//
//	go generate && go mod tidy && go run . "What is 15% of 80?"
package main

//go:generate protoc -I ../../proto --go_out=module=mathvote:. --go-grpc_out=module=mathvote:. mathvote/v1/solver.proto

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	mathvotev1 "mathvote/v1"
)

const longestWait = 10 * time.Second

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("give a question, and set MATHVOTE_SERVER, MATHVOTE_SERVER_CA and MATHVOTE_API_KEY")
	}
	tls, err := credentials.NewClientTLSFromFile(os.Getenv("MATHVOTE_SERVER_CA"), "")
	if err != nil {
		log.Fatal(err)
	}
	connection, err := grpc.Dial(os.Getenv("MATHVOTE_SERVER"), grpc.WithTransportCredentials(tls))
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("MATHVOTE_API_KEY"))
	solver := mathvotev1.NewSolverServiceClient(connection)
	for {
		response, err := solver.Solve(ctx, &mathvotev1.SolveRequest{Question: os.Args[1]})
		if err == nil {
			fmt.Println(response.GetAnswer(), response.GetDecision())
			return
		}
		reason, wait := explain(err)
		if wait == 0 || wait > longestWait {
			log.Fatalf("%s: %s", reason, status.Convert(err).Message())
		}
		log.Printf("%s: trying again in %s", reason, wait)
		time.Sleep(wait)
	}
}

// explain returns the error's reason, and how long to wait if waiting helps.
func explain(err error) (reason string, wait time.Duration) {
	reason = status.Code(err).String()
	for _, detail := range status.Convert(err).Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			reason = detail.GetReason()
		case *errdetails.RetryInfo:
			delay := detail.GetRetryDelay()
			wait = time.Duration(delay.GetSeconds())*time.Second + time.Duration(delay.GetNanos())
		}
	}
	return reason, wait
}
