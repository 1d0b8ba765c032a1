# Builds either service: choose with --target. BASE needs Python 3.11 or later, with pip.
# The libraries come before the project, so that a new version of it changes only a small layer.
ARG BASE=python:3.12-slim

FROM ${BASE} AS environment
ENV PATH=/opt/mathvote/bin:$PATH HOME=/tmp XDG_CACHE_HOME=/cache
COPY deploy/images/install.sh deploy/images/*.txt /opt/build/

FROM environment AS project
COPY . /source
RUN sh /opt/build/install.sh project

# The libraries that both services use: a node that runs both holds them once.
FROM environment AS shared
RUN sh /opt/build/install.sh shared

FROM shared AS executor
ENTRYPOINT ["mathvote-executor"]
RUN sh /opt/build/install.sh executor
COPY --from=project /opt/mathvote /opt/mathvote
USER 10001:10001

FROM shared AS orchestrator
ENTRYPOINT ["mathvote"]
RUN sh /opt/build/install.sh orchestrator
COPY --from=project /opt/mathvote /opt/mathvote
USER 10001:10001
