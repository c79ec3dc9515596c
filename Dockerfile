FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/oddsift \
    && /opt/oddsift/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home oddsift && install -d -o oddsift -m 700 /data
COPY --from=build /opt/oddsift /opt/oddsift
ENV PATH=/opt/oddsift/bin:$PATH ODDSIFT_HOST=0.0.0.0 ODDSIFT_DATA_DIR=/data
USER 10001
# Compiles the numba kernels now. A different CPU compiles them again when it starts.
RUN python -c "import oddsift_api.app"
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["oddsift"]
CMD ["serve"]
