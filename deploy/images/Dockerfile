# Builds either service. BASE needs Python 3.11 or later, with pip.
ARG BASE=python:3.12-slim
ARG SERVICE=orchestrator

FROM ${BASE} AS executor
ENTRYPOINT ["mathvote-executor"]

FROM ${BASE} AS orchestrator
ENTRYPOINT ["mathvote"]

FROM ${SERVICE}
ARG SERVICE
ENV PATH=/opt/mathvote/bin:$PATH HOME=/tmp XDG_CACHE_HOME=/cache
COPY . /source
RUN sh /source/deploy/images/install.sh "$SERVICE"
USER 10001:10001
