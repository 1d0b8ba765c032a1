module mathvote

go 1.19
