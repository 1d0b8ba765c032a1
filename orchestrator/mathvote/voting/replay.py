from mathvote.voting.rounds import replay as replay
