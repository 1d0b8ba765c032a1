# Builds either service: deploy/images/build passes SERVICE and the target of the same name.
# BASE needs Python 3.11 or later, with pip.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
ARG SERVICE
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
COPY deploy/images/${SERVICE}.txt /requirements.txt
RUN python3 -m venv --without-pip /opt/mathvote \
    && python3 -m pip --python /opt/mathvote/bin/python install --quiet \
        --no-deps --only-binary :all: --requirement /requirements.txt
COPY . /source
RUN python3 -m pip --python /opt/mathvote/bin/python install --quiet --no-deps /source

FROM ${BASE} AS installed
# The root is read-only at run time, so what is not compiled now is compiled at every import.
RUN python3 -m compileall -q -x 'test|lib2to3|site-packages' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && install -d -o 10001 -g 10001 /cache
COPY --from=build /opt/mathvote /opt/mathvote
ENV PATH=/opt/mathvote/bin:$PATH
USER 10001:10001

FROM installed AS executor
EXPOSE 50052
ENTRYPOINT ["mathvote-executor"]

FROM installed AS orchestrator
ENV HOME=/tmp XDG_CACHE_HOME=/cache
EXPOSE 50051
ENTRYPOINT ["mathvote"]
CMD ["--help"]
