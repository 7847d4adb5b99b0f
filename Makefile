PYTHON ?= python3
BIN := .venv/bin
# A sourced ROS 2 keeps some of what rclpy needs in the system's site-packages.
VENV_FLAGS := $(if $(ROS_DISTRO),--system-site-packages)

.PHONY: env demo test lint

env: .venv/installed
	@scripts/build-ros

demo: .venv/installed
	$(BIN)/actpose demo

# The first run also shows that everything but the nodes works without ROS.
test: env
	@scripts/build-ros --tests
	$(BIN)/python -m pytest -n 2 --dist loadfile --ignore test/ros
	scripts/isolated scripts/with-ros python -m pytest test/ros

lint: .venv/installed
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

# The pins are for Python 3.11. Where one does not fit this Python, pip chooses the versions instead.
.venv/installed: pyproject.toml requirements.txt requirements-dev.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV_FLAGS) .venv
	touch .venv/COLCON_IGNORE
	$(BIN)/pip install --quiet -r requirements-dev.txt -e . || $(BIN)/pip install --quiet -e '.[dev]'
	touch $@
