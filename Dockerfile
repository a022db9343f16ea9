FROM python:3.14 AS build
COPY . /source
RUN python -m venv /opt/peakmatch \
    && /opt/peakmatch/bin/python /source/scripts/install_gensim.py \
    && /opt/peakmatch/bin/pip install --no-cache-dir "/source[cells,cluster,s3]"

FROM python:3.14-slim
RUN useradd --uid 10001 --create-home peakmatch \
    && install -d -o peakmatch -g peakmatch /data
COPY --from=build /opt/peakmatch /opt/peakmatch
# numba uses the wheel's compiled code only where it could also replace it.
RUN find /opt/peakmatch -name '*.nbi' -printf '%h\n' | sort -u | xargs chown -R peakmatch
ENV PATH=/opt/peakmatch/bin:$PATH \
    PEAKMATCH_HOME=/data \
    PEAKMATCH_CACHE=/data/cache
USER 10001
WORKDIR /data
EXPOSE 8000
CMD ["peakmatch", "serve", "--host", "0.0.0.0"]
